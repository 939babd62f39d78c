"""What a fact is: its fields, its file, its refs and its rules. Nothing here does I/O."""
