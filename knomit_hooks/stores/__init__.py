"""Where facts are kept, behind one interface, and the index of the files that they name."""
