// A field for each constant, and a slider for each probability.

import type { Project } from "../project/project";
import type { Projects } from "../project/projects";

interface Props {
  /** As they were when the spec last loaded. */
  known: [string, string][];
  set: Project["constants"];
  change: Projects["change"];
}

/** The value, if it is written as a decimal or a fraction and lies between 0 and 1. */
function probability(text: string): number | undefined {
  if (!/^\d+[./]\d+(e-\d+)?$|^\d+e-\d+$/.test(text)) return undefined;
  const [above, below = "1"] = text.split("/");
  const value = Number(above) / Number(below);
  return value <= 1 ? value : undefined;
}

export function Constants({ known, set, change }: Props) {
  const values = new Map([...known, ...set]);
  if (values.size === 0) return null;
  const assign = (name: string, value?: string) =>
    change((open) => {
      const others = open.constants.filter(([other]) => other !== name);
      return { ...open, constants: value === undefined ? others : [...others, [name, value]] };
    });
  return (
    <fieldset class="constants" aria-label="Constants">
      {Array.from(values, ([name, value]) => (
        <Field
          key={name}
          name={name}
          value={value}
          isSet={set.some(([other]) => other === name)}
          assign={(value) => assign(name, value)}
        />
      ))}
    </fieldset>
  );
}

interface FieldProps {
  name: string;
  value: string;
  isSet: boolean;
  /** Without a value, the spec's own counts again. */
  assign(value?: string): void;
}

function Field({ name, value, isSet, assign }: FieldProps) {
  const share = probability(value);
  const onInput = (event: { currentTarget: HTMLInputElement }) => assign(event.currentTarget.value);
  const field = { type: "text", value, spellcheck: false, autocomplete: "off", onInput } as const;
  const checkbox = {
    type: "checkbox",
    checked: value === "true",
    onChange: () => assign(String(value !== "true")),
  } as const;
  return (
    <div class={isSet ? "constant set" : "constant"}>
      <label>
        <code>{name}</code>
        <input {...(value === "true" || value === "false" ? checkbox : field)} />
      </label>
      {share !== undefined && (
        <input
          type="range"
          aria-label={`Slider for ${name}`}
          min="0"
          max="1"
          step="0.01"
          value={share}
          onInput={({ currentTarget }) => assign(currentTarget.valueAsNumber.toFixed(2))}
        />
      )}
      {isSet && (
        <button
          type="button"
          class="plain"
          aria-label={`Use the spec's own ${name}`}
          onClick={() => assign()}
        >
          Reset
        </button>
      )}
    </div>
  );
}
