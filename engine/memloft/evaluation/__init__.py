"""Score the real engine on labelled questions."""
