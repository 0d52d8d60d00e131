// A field for each constant, and a slider for each probability.

import { useRef } from "preact/hooks";
import { declarations, type Project } from "../project/project";
import type { Projects } from "../project/projects";

const MOST_FIELDS = 200;

interface Props {
  /** As they were when the spec last loaded. */
  known: [string, string][];
  project: Project;
  change: Projects["change"];
}

/** The value of a decimal or a fraction, if it lies between 0 and 1. */
function shareOf(text: string): number | undefined {
  const [above, below = "1"] = text.split("/");
  const value = Number(above) / Number(below);
  return value >= 0 && value <= 1 ? value : undefined;
}

export function Constants({ known, project: { tabs, constants: set }, change }: Props) {
  const declared = declarations(tabs);
  const values = new Map([...known.slice(0, MOST_FIELDS), ...set]);
  if (values.size === 0) return null;
  const assign = (name: string, value?: string) =>
    change((open) => {
      const others = open.constants.filter(([other]) => other !== name);
      return { ...open, constants: value === undefined ? others : [...others, [name, value]] };
    });
  return (
    <>
      <fieldset class="constants" aria-label="Constants">
        {Array.from(values, ([name, value]) => (
          <Field
            key={name}
            name={name}
            value={value}
            isDecimal={/=\s*[01]\.\d/.test(declared.get(name) ?? "")}
            isSet={set.some(([other]) => other === name)}
            assign={(value) => assign(name, value)}
          />
        ))}
      </fieldset>
      {set.length > 0 && (
        <p class="overrides">
          <span>
            In place of the spec's own: <code>{set.map((pair) => pair.join(" = ")).join(", ")}</code>
          </span>
          <button type="button" class="plain" onClick={() => change((open) => ({ ...open, constants: [] }))}>
            Reset all
          </button>
        </p>
      )}
    </>
  );
}

interface FieldProps {
  name: string;
  value: string;
  /** Whether the spec writes it with a point, as in `0.0`. */
  isDecimal: boolean;
  isSet: boolean;
  /** Without a value, the spec's own counts again. */
  assign(value?: string): void;
}

function Field({ name, value, isDecimal, isSet, assign }: FieldProps) {
  // 0 and 1 may be counts, but a slider does not go away when it gets there.
  const share = shareOf(value);
  const hasSlider = useRef(false);
  hasSlider.current = share !== undefined && (hasSlider.current || isDecimal || /[./e]/.test(value));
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
      {hasSlider.current && (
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
