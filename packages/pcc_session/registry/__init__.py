"""Who is where: sessions, their names, ports and conversations."""
