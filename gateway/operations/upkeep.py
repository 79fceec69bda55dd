from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gateway.node import Gateway


async def keep_house(gateway: "Gateway") -> None:
    pass
