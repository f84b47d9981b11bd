"""Every command through each way in: `python -m benchmarks.commands`."""
