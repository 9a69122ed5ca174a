"""What code does to the list of messages: keeps all, a head, a tail or a subset, or changes one."""
