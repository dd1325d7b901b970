"""Rules: parse, NFA, DFA, minimise; match, sample, analyse."""
