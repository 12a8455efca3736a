import asyncio
import inspect


async def eventually(condition, seconds=60):
    """The first truthy result of `condition`, plain or async."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if inspect.isawaitable(result):
                result = await result
            if result:
                return result
            await asyncio.sleep(0.02)
