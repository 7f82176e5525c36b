"""The tasks and messages of a trace in Graphviz's DOT language."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from .colours import colours
from .dag import Dag
from .text import InputError
from .trace import MESSAGES, Trace

NODE_LIMIT = 2000  # Past this the picture is illegible, and its layout is slow.


def graph(trace: Trace) -> str:
    if not trace.nodes:
        raise InputError("the trace has no tasks")
    if len(trace.nodes) > NODE_LIMIT:
        raise InputError(
            f"the graph has {len(trace.nodes)} nodes, and the limit is {NODE_LIMIT}: "
            "choose one call with --last, or trace a smaller matrix or larger tiles"
        )
    dag, fills = Dag(trace), colours(trace)
    path = dag.critical_path()
    critical_nodes, critical_edges = set(path), set(pairwise(path))

    by_rank = defaultdict(list)
    for position, node in enumerate(dag.nodes):
        shape = ", shape=ellipse" if node.category in MESSAGES else ""
        bold = ', penwidth=3, fontname="Helvetica-Bold"' if position in critical_nodes else ""
        by_rank[node.lane.rank].append(
            f'n{position} [label={_quoted(node.name)}, fillcolor="{fills[node.kind]}"{shape}{bold}];'
        )

    lines = [
        'graph [fontname="Helvetica", nodesep=0.15, ranksep=0.3, newrank=true];',
        'node [fontname="Helvetica", fontsize=11, shape=box, style="filled,rounded", height=0.3, margin="0.08,0.03"];',
        'edge [color="#777777", arrowsize=0.6];',
    ]
    for rank, nodes in sorted(by_rank.items()):
        if len(by_rank) > 1:
            inside = (f"label={_quoted(trace.ranks[rank])};", 'color="#999999";', *nodes)
            lines += [f'subgraph "cluster_{rank}" {{', *(f"  {line}" for line in inside), "}"]
        else:
            lines += nodes
    for source, target in _essential_edges(dag):
        style = [] if source in dag.needs[target] else ["style=dashed"]
        style += ["color=black", "penwidth=3"] if (source, target) in critical_edges else []
        lines.append(f"n{source} -> n{target}" + (f" [{', '.join(style)}];" if style else ";"))
    return "digraph tasks {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _essential_edges(dag: Dag) -> Iterator[tuple[int, int]]:
    """The transitive reduction. A node's ancestors are the bits of an integer."""
    ancestors: list[int] = []
    for target in range(len(dag.nodes)):
        reached = 0
        for source in sorted(dag.needs[target] + dag.after[target], reverse=True):
            if not reached >> source & 1:
                reached |= ancestors[source] | 1 << source
                yield source, target
        ancestors.append(reached)


def _quoted(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a label."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
