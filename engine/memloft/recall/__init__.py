"""What a prompt is given unasked, and why."""
