"""DeepSeek Harness: its plugin's installation, its session logs, and the store of dsh-memory."""
