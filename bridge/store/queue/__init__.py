"""Events and runs, from their arrival to their delivery and their expiry."""
