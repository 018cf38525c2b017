"""A first look at files: how they are read, what each column holds, and what to ask next."""
