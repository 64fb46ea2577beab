"""Finding what parallel work does to other work, though git merges it cleanly."""
