"""Pure detectors over transcript events, and redaction."""
