"""Runs Storm on emitted files, in exact arithmetic with its checks on.

Each argument is a path without `.prism` or `.props`. Prints one JSON line for each.
"""

import json
import sys

import stormpy

for stem in sys.argv[1:]:
    program = stormpy.parse_prism_program(stem + ".prism")
    with open(stem + ".props", encoding="utf-8") as file:
        properties = stormpy.parse_properties(file.read(), program)
    options = stormpy.BuilderOptions(properties, program)
    options.set_exploration_checks(True)
    model = stormpy.build_model[stormpy.Rational](program, options=options)
    values = []
    for each in properties:
        result = stormpy.model_checking(model, each, only_initial_states=True)
        start = model.initial_states[0]
        if hasattr(result, "get_value"):
            values.append(str(result.get_value(start)))
        else:
            values.append("holds" if result[start] else "fails")
    print("RESULT", json.dumps({"states": model.nr_states, "values": values}), flush=True)
