"""A command's options and operands, in any order and any spelling."""

from collections.abc import Sequence


class Options:
    """`valued` names the options that take a value. With `stop`, options end at the first operand."""

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        self.operands: list[str] = []
        self.given: list[tuple[str, str]] = []
        takes = valued.split()
        rest = iter(args)
        for arg in rest:
            name, equals, value = arg.partition("=")
            if arg == "--":
                self.operands += rest
            elif not arg.startswith("-") or arg == "-":
                self.operands += [arg, *rest] if stop else [arg]
            elif arg.startswith("--") or (len(name) > 2 and name in takes):
                self.given.append((name, next(rest, "") if name in takes and not equals else value))
            else:
                for place, letter in enumerate(arg[1:], 2):
                    if f"-{letter}" in takes:
                        self.given.append((f"-{letter}", arg[place:] or next(rest, "")))
                        break
                    self.given.append((f"-{letter}", ""))

    @property
    def first(self) -> str:
        """The first operand, which is often a subcommand. Empty if there is none."""
        return self.operands[0] if self.operands else ""

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def has_abbreviated(self, *names: str) -> bool:
        """GNU tools and git take any start of a long option: `--recur`."""
        starts = {name[:length] for name in names if name.startswith("--") for length in range(3, len(name))}
        return self.has(*names, *starts)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def last(self, *names: str, default: str) -> str:
        return [default, *self.values(*names)][-1]
