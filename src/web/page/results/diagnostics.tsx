import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Diagnostic, Place } from "../engine/messages";
import { Prose } from "../parts/words";
import { plainPath } from "../project/project";

/** The tabs there are, and the way to a place in one. */
export const Places = createContext({ names: [] as string[], goTo: (_place: Place) => {} });

export function PlaceLink({ place }: { place: Place }) {
  const { names, goTo } = useContext(Places);
  const file = plainPath(place.file);
  if (!names.includes(file)) return null;
  return (
    <button type="button" class="place" onClick={() => goTo({ ...place, file })}>
      {file}:{place.line}
    </button>
  );
}

/** socc gives a value from a field the file `-D NAME`. */
function FieldName({ places }: { places: Place[] }) {
  const name = places.find(({ file }) => file.startsWith("-D "))?.file.slice("-D ".length);
  return name ? (
    <>
      (in the field for <code>{name}</code>){" "}
    </>
  ) : null;
}

export function Diagnostics({ all = [] }: { all?: Diagnostic[] }) {
  if (all.length === 0) return null;
  return (
    <ul class="diagnostics">
      {all.map(({ severity, isDoubt, code, message, places, notes, help }, at) => (
        <li key={at} class={isDoubt ? "warning" : severity}>
          <p>
            <b>
              {isDoubt ? "doubt" : severity} {code}
            </b>{" "}
            <Prose text={message} /> <FieldName places={places} />
            {places[0] && <PlaceLink place={places[0]} />}
          </p>
          {[...notes, ...help].map((text) => (
            <p key={text} class="quiet">
              <Prose text={text} />
            </p>
          ))}
        </li>
      ))}
    </ul>
  );
}
