"""Speed, memory and size of memloft, beside the plain recipe and LanceDB."""
