"""Pure logic that stages share: data in, data out."""
