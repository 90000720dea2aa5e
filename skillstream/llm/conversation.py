"""The exchange with the exploring model: results go in, and one tool call comes out."""

from base64 import b64encode
from typing import Any

import msgspec

from skillstream.errors import BudgetSpent, ModelError
from skillstream.llm.claude import Account, Claude
from skillstream.llm.tools import SYSTEM, TOOLS, Call, parse_call

_MAX_IDLE_REPLIES = 3
_CACHE = {"type": "ephemeral"}


class Conversation:
    """Earlier turns are never edited, so each call reads all but its last turn from the prompt cache."""

    def __init__(self, claude: Claude, account: Account, opening: str) -> None:
        self._claude, self._account = claude, account
        self._messages: list[dict[str, Any]] = [{"role": "user", "content": opening}]
        self._awaiting: list[str] = []
        self._calls = 0

    async def next_call(self) -> Call:
        for _ in range(_MAX_IDLE_REPLIES):
            if self._calls >= (limit := self._claude.settings.max_steps):
                raise BudgetSpent(f"The task was not done in {limit} steps. Split it, or raise model.max_steps.")
            self._calls += 1
            reply = await self._claude.call(
                self._account,
                "explore",
                system=[{"type": "text", "text": SYSTEM, "cache_control": _CACHE}],
                tools=TOOLS,
                tool_choice={"type": "auto", "disable_parallel_tool_use": True},
                messages=self._messages,
                cache_control=_CACHE,
            )
            if reply.stop_reason in ("max_tokens", "schema_enforcement_failed") or not reply.content:
                continue  # a call that was cut short may have lost a part of its text
            self._messages.append({"role": "assistant", "content": reply.content})
            uses = [block for block in reply.content if block.type == "tool_use"]
            self._awaiting = [use.id for use in uses]
            if uses:
                try:
                    return parse_call(uses[0].name, uses[0].input)
                except msgspec.ValidationError as error:
                    self.answer(f"That call is not valid: {error}", error=True)
            elif reply.stop_reason != "pause_turn":
                self._messages.append(
                    {"role": "user", "content": "Go on by calling a tool: act, look, finish or give_up."}
                )
        raise ModelError(f"The model made no usable tool call in {_MAX_IDLE_REPLIES} replies.")

    def answer(self, text: str, *, image: bytes | None = None, error: bool = False) -> None:
        content: list[dict[str, Any]] = [{"type": "text", "text": text}]
        if image:
            source = {"type": "base64", "media_type": "image/jpeg", "data": b64encode(image).decode()}
            content.append({"type": "image", "source": source})
        first, *others = self._awaiting
        results = [{"type": "tool_result", "tool_use_id": first, "content": content, "is_error": error}]
        skipped = {"type": "tool_result", "content": "Not run. Call one tool at a time.", "is_error": True}
        self._messages.append(
            {"role": "user", "content": results + [skipped | {"tool_use_id": each} for each in others]}
        )
