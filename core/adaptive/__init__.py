"""What sittings and their analysis both know of adaptive tracks."""
