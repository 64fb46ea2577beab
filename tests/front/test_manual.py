from front import settings_table


def test_the_manual_lists_every_setting_as_it_is():
    page = settings_table.PAGE.read_text()
    assert page == settings_table.current_page(), f"run: {settings_table.COMMAND}"
