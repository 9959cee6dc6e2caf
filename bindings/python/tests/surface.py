"""Lists the package's public names, a line for each name and for each parameter."""

import inspect

import kestrelfft


def describe(name, thing):
    yield name
    if inspect.isclass(thing):
        owners = [owner for owner in thing.__mro__ if owner.__module__.startswith("kestrelfft")]
        members = {key: member for owner in reversed(owners) for key, member in vars(owner).items()}
        for key, member in sorted(members.items()):
            if key == "__init__" or not key.startswith("_"):
                yield from describe(f"{name}.{key}", member)
    elif inspect.isfunction(thing):
        for position, parameter in enumerate(inspect.signature(thing).parameters.values()):
            place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
            yield f"{name}({place}: {parameter.name})"


def surface():
    names = sorted(name for name in vars(kestrelfft) if not name.startswith("_"))
    return [line for name in names for line in describe(name, getattr(kestrelfft, name))]


if __name__ == "__main__":
    print("\n".join(surface()))
