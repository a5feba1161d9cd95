"""Holding the inputs of one graph to one schema, among themselves and with a stored graph.

Inputs may differ in how they are written: format, separator, order of columns and notation of time.
They must agree in what they mean: roles, years or seconds, direction and sides.
"""

from collections.abc import Sequence
from dataclasses import replace

from sparklink.errors import InputError
from sparklink.io.graph import EVENT, GraphMetadata
from sparklink.io.input_schema import InputSchema
from sparklink.io.readers.loading import OpenTable
from sparklink.io.schema import AUXILIARY_ROLES, plain_name

STORED = "The stored graph"
DECLARATIONS = {
    "directed": {True: "is directed", False: "is undirected"},
    "bipartite": {True: "has two sides", False: "has one side"},
}


def check_columns(
    tables: Sequence[OpenTable], layer_per_file: bool, stored: GraphMetadata | None
) -> set[str]:
    """Return the graph's roles, or refuse inputs that do not all have the same.

    Among inputs that are read together, one without a weight has the weight 1.
    """
    added = {"layer"} if layer_per_file else set()
    roles = [(table.name, {*table.types, *added}) for table in tables]
    checked = ["time", "layer", EVENT]
    if stored:
        has_events = stored.schema is not None and EVENT in stored.schema.columns
        roles.insert(0, (STORED, {*stored.columns, *([EVENT] if has_events else [])}))
        checked.append("weight")
    for role in checked:
        having = [name for name, found in roles if role in found]
        lacking = [name for name, found in roles if role not in found]
        if having and lacking:
            advice = f"Name it with `columns='{role}=NAME'`."
            if lacking[0] == STORED or not stored:
                advice = f"`columns='{role}=_'` leaves it out."
            if role == "layer" and lacking[0] != STORED:
                advice += " `layer_per_file` names a layer after its file."
            other = "the stored graph" if lacking[0] == STORED else lacking[0]
            article = "an" if role == EVENT else "a"
            raise InputError(
                f"{having[0]} has {article} {role} column, and {other} has none. {advice}"
            )
    return {role for _, found in roles for role in found}


def joint_schema(tables: Sequence[OpenTable], stored: GraphMetadata | None) -> InputSchema:
    """Return the first input's schema, with the direction and sides that any input declares."""
    joint = {}
    for question, answers in DECLARATIONS.items():
        declared = {getattr(table.schema, question): table.name for table in reversed(tables)}
        declared.pop(None, None)
        if stored:
            stored_answer = getattr(stored, question)
            # A graph of format 1 was read without regard to what its inputs declare.
            if stored.schema is None:
                declared = {}
            declared[stored_answer] = STORED
        if len(declared) > 1:
            choice = f"`{question}={stored_answer if stored else False}`"
            raise InputError(
                f"{declared[True]} {answers[True]}, but {declared[False]} {answers[False]}. "
                f"With {choice} all are read alike."
            )
        joint[question] = next(iter(declared), None)
    unlike_ends = any(table.schema.unlike_ends for table in tables)
    schema = replace(tables[0].schema, unlike_ends=unlike_ends)
    return replace(schema, directed=joint["directed"], bipartite=joint["bipartite"])


def check_time_units(tables: Sequence[OpenTable], stored: GraphMetadata | None) -> str | None:
    """Return the graph's unit of time, or refuse years beside any other unit."""
    in_years = {table.schema.time.in_years: table.name for table in tables if table.schema.time}
    if not in_years:
        return None
    if stored and stored.last_time is not None:
        in_years[stored.in_years] = STORED
    if len(in_years) > 1:
        raise InputError(
            f"{in_years[True]} counts time in years, but {in_years[False]} does not. If the "
            "numbers are not years, read all inputs with `time_unit='step'` or their own unit."
        )
    return "years" if True in in_years else "seconds"


def as_in_format_1(table: OpenTable, stored: GraphMetadata) -> OpenTable:
    """Return the table without the roles that a graph of format 1 lacks, unless so named.

    Fewer names had a role when such a graph was made, and its feed must keep working.
    """
    names = table.schema.names
    columns = {
        role: at
        for role, at in table.schema.columns.items()
        if role in stored.columns
        or role in AUXILIARY_ROLES
        or (role != EVENT and plain_name(names[at]) in (role, ""))
    }
    if "layer" in stored.columns and "direction" in columns:  # It took Gephi's Type for the layer.
        columns["layer"] = columns.pop("direction")
    time = table.schema.time if "time" in columns else None
    return replace(table, schema=replace(table.schema, columns=columns, time=time))
