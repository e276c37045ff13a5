"""A package, so that its browser ends with it: Playwright occupies the thread's event loop."""
