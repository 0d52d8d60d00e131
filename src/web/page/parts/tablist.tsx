import type { ComponentChildren } from "preact";

interface Props<Id extends string> {
  label: string;
  /** The id of the element that shows the chosen tab. */
  panel: string;
  tabs: { id: Id; title: ComponentChildren }[];
  chosen: Id;
  choose(id: Id): void;
}

/** A row of tabs. It is one stop for the Tab key, and the arrow keys move within it. */
export function TabList<Id extends string>({ label, panel, tabs, chosen, choose }: Props<Id>) {
  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLElement }) => {
    const at = tabs.findIndex((tab) => tab.id === chosen);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const next = to === undefined ? undefined : tabs.at(to);
    if (!next) return;
    event.preventDefault();
    choose(next.id);
    event.currentTarget.querySelectorAll("button")[tabs.indexOf(next)]?.focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(({ id, title }) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === chosen}
          aria-controls={panel}
          tabIndex={id === chosen ? 0 : -1}
          onClick={() => choose(id)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
