"""Keep stored text from giving a model orders."""
