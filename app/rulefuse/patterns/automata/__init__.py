"""From a parsed pattern to its minimal DFA."""
