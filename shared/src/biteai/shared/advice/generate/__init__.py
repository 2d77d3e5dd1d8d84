"""For developers: the files that are made from the advice data. Run it as a module, from the repository root."""
