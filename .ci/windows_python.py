"""Unpack conda-forge's Python for Windows into a folder. Python 3.12 needs CopyFile2, which Wine 8 lacks."""

import asyncio
import sys

import rattler


async def unpack(folder: str) -> None:
    windows = rattler.Platform("win-64")
    records = await rattler.solve(
        ["conda-forge"], ["python 3.11.*"], platforms=[windows, rattler.Platform("noarch")]
    )
    await rattler.install(records, folder, platform=windows, show_progress=False)


asyncio.run(unpack(sys.argv[1]))
