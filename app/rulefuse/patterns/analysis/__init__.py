"""What rules do to each other, sentences that one matches, and its automaton for drawing."""

from rulefuse.patterns.analysis.drawing import Edge, Graph, State, graph
from rulefuse.patterns.analysis.report import Analysis, Covered, Overlap, analyse
from rulefuse.patterns.analysis.sentences import samples
from rulefuse.patterns.analysis.unknown import unknown_intents

__all__ = [
    "Analysis",
    "Covered",
    "Edge",
    "Graph",
    "Overlap",
    "State",
    "analyse",
    "graph",
    "samples",
    "unknown_intents",
]
