"""A tool is one typed function. Its schemas and its description are read from that."""

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from mcp import types
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from pcc_common.errors import UsageError
from pcc_mcp.calls import Call


class Result(BaseModel):
    """A tool's result.

    It is made from a record, and keeps the fields that it names, in camelCase.
    """

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Effect(NamedTuple):
    read_only: bool
    destructive: bool


READS, ADDS, DESTROYS = Effect(True, False), Effect(False, False), Effect(False, True)

Function = Callable[..., Awaitable[Result]]


def about(description: str, **limits: Any) -> Any:
    """Describe an argument to the model, inside `Annotated`."""
    return Field(description=description, **limits)


class _Untitled(GenerateJsonSchema):
    """Generates a schema without titles. Every word of it is paid for in the agent's context."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Entry:
    def __init__(self, function: Function, effect: Effect, whole: bool, open_world: bool) -> None:
        signature = inspect.signature(function)
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default)
            for p in list(signature.parameters.values())[1:]
        }
        self.function = function
        self.whole = whole
        # A misspelt `check_only` that was passed over would rebase for real.
        config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid")
        self.arguments = create_model(function.__name__, __config__=config, **fields)
        self.listing = types.Tool(
            name=function.__name__,
            description=" ".join((function.__doc__ or "").split()),
            input_schema=_schema(self.arguments),
            output_schema=_schema(signature.return_annotation),
            annotations=types.ToolAnnotations(
                read_only_hint=effect.read_only,
                destructive_hint=effect.destructive,
                open_world_hint=open_world,
            ),
        )

    async def answer(self, call: Call, given: dict[str, Any]) -> types.CallToolResult:
        try:
            # Some clients send null for an argument that they mean to leave out.
            arguments = self.arguments(**{k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            known = ", ".join(self.listing.input_schema["properties"]) or "none"
            raise UsageError(f"{'; '.join(faults)}. The arguments are: {known}.") from None
        result = await self.function(call, **dict(arguments))
        dumped = result.model_dump(by_alias=True)
        content = text(json.dumps(dumped, ensure_ascii=False, separators=(",", ":")))
        return types.CallToolResult(
            content=[content, *call.images], structured_content=json.loads(content.text)
        )


def text(said: str) -> types.TextContent:
    # A file name that is not UTF-8 would otherwise fail in the transport, and end the server.
    return types.TextContent(type="text", text=said.encode(errors="replace").decode())


def tool(
    effect: Effect, *, whole: bool = False, open_world: bool = False
) -> Callable[[Function], Entry]:
    """Make a function an MCP tool.

    WHOLE marks a short change, which is finished even if the call is cancelled.
    """
    return lambda function: Entry(function, effect, whole, open_world)


def _schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_Untitled)
    for part in (schema, *schema.get("$defs", {}).values()):
        part.pop("title", None)
    return schema
