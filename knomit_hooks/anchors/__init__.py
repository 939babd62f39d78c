"""Facts against code: citing lines, and finding out what has become of them."""
