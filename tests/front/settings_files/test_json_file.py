import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pcc_front.settings_files.json_file import JsonFile

texts = st.text('ab"\\,:{}[] \né', max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(texts, values, min_size=1), values, st.sampled_from([None, 0, 2, "\t"]))
def test_an_edit_changes_one_value_and_can_be_taken_back(scratch, document, value, indent):
    path = scratch / "file.json"
    path.write_text(first := json.dumps(document, indent=indent))
    file = JsonFile(str(path))

    file.put(["new", "list", 0], value)
    assert json.loads(file.text) == document | {"new": {"list": [value]}}
    file.remove(["new"])
    assert file.text == first

    key = next(iter(document))
    file.put([key], value)
    assert json.loads(file.text) == document | {key: value}
    file.remove([key])
    assert json.loads(file.text) == {k: v for k, v in document.items() if k != key}
