// The examples and the user's own projects, and which of them is open.

import { useEffect, useState } from "preact/hooks";
import type { Example } from "./gallery";
import { FRAGMENT, fromLink } from "./link";
import type { Project } from "./project";
import * as storage from "./storage";

/** The build puts the gallery here. */
declare const EXAMPLES: [Example, ...Example[]];
export const examples = EXAMPLES;

const BROKEN_LINK = "This link is cut short or damaged, so its spec could not be opened. Ask for it again.";
const NOT_SAVED = "This browser did not save your last edit, so a reload would lose it.";

const contentOf = ({ tabs, constants, until }: Project) =>
  JSON.stringify([tabs.map(({ name, text }) => [name, text]), constants, until]);

export interface Projects {
  /** Nothing while a link is being read. */
  open?: Project;
  own: Project[];
  /** Whether the open project differs from the gallery's. */
  isEdited: boolean;
  problem?: string;
  setProblem(problem?: string): void;
  choose(id: string): void;
  /** Changes the open project. A result with another id is opened beside it. */
  change(how: (open: Project) => Project): void;
  /** Forgets the open project, or its edits if it is an example. */
  discard(): void;
}

interface State {
  /** The user's own, and the examples that they have changed. */
  all: Map<string, Project>;
  id: string;
}

const original = (id: string) => examples.find((example) => example.id === id)?.project;
const opened = ({ all, id }: State) => all.get(id) ?? original(id) ?? examples[0].project;

export function useProjects(): Projects {
  const [state, setState] = useState<State>(() => ({
    all: new Map(storage.savedProjects().map((project) => [project.id, project])),
    id: storage.lastId() ?? "",
  }));
  const [isReadingLink, setReadingLink] = useState(location.hash.startsWith(FRAGMENT));
  const [problem, setProblem] = useState<string>();
  const open = opened(state);
  const pristine = original(open.id);
  const isEdited = !pristine || contentOf(open) !== contentOf(pristine);
  const saving = ({ all }: State, project: Project): State => {
    if (!storage.save(project)) setProblem(NOT_SAVED);
    return { all: new Map(all).set(project.id, project), id: project.id };
  };

  useEffect(() => {
    const follow = async () => {
      if (!location.hash.startsWith(FRAGMENT)) return;
      const linked = await fromLink(location.hash);
      // From now on the address would show an old text, and a reload would open it again.
      history.replaceState(null, "", location.href.split("#")[0]);
      setProblem(linked ? undefined : BROKEN_LINK);
      setState((state) => {
        if (!linked) return state;
        const same = [...state.all.values()].find((it) => contentOf(it) === contentOf(linked));
        return same ? { ...state, id: same.id } : saving(state, linked);
      });
      setReadingLink(false);
    };
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  useEffect(() => storage.noteLast(open.id), [open.id]);

  return {
    open: isReadingLink ? undefined : open,
    own: [...state.all.values()].filter((project) => !original(project.id)),
    isEdited,
    problem,
    setProblem,
    choose: (id) => setState((state) => ({ ...state, id })),
    change: (how) =>
      setState((state) => {
        const changed = how(opened(state));
        return changed === opened(state) ? state : saving(state, changed);
      }),
    discard() {
      storage.forget(open.id);
      setState(({ all, id }) => ({ all: new Map([...all].filter(([key]) => key !== open.id)), id }));
    },
  };
}
