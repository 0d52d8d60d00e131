// The examples and the user's own projects, and which of them is open.

import { useEffect, useState } from "preact/hooks";
import { listed } from "../parts/words";
import { examples } from "./examples";
import { followed } from "./follow";
import { FRAGMENT, fromLink } from "./link";
import { newProject, type Project, roles } from "./project";
import * as storage from "./storage";

const BROKEN_LINK = "This link is cut short or damaged, so its spec could not be opened. Ask for it again.";
const NOT_SAVED = "This browser did not save your last edit, so a reload would lose it.";
const COPIED =
  'Another window has changed this spec. Both versions are kept, and this one is last under "Your specs".';
const NOT_DISCARDED = "Another window has changed this spec, so it was kept. This is that version.";

function contentOf({ tabs, constants, until }: Project): string {
  const roleOf = roles(tabs);
  return JSON.stringify([tabs.map((tab) => [tab.name, tab.text, roleOf(tab)]), constants, until]);
}

export interface Projects {
  /** Nothing while a link is being read. */
  open?: Project;
  own: Project[];
  /** Changes when another project is opened, but not when the open one goes on as a copy. */
  visit: number;
  /** Whether the open project differs from the gallery's. */
  isEdited: boolean;
  problem?: string;
  setProblem(problem?: string): void;
  choose(id: string): void;
  /** Changes the open project. Results with other ids are added beside it, and the first is opened. */
  change(how: (open: Project) => Project | Project[]): void;
  /** Forgets the open project, or its edits if it is an example. */
  discard(): void;
}

interface State {
  /** The user's own, and the examples that they have changed. */
  all: Map<string, Project>;
  id: string;
  visit: number;
}

const original = (id: string) => examples.find((example) => example.id === id)?.project;
const opened = ({ all, id }: State) => all.get(id) ?? original(id) ?? examples[0].project;
const opening = (state: State, id: string): State => ({ ...state, id, visit: state.visit + 1 });

/** With a project as it is saved now, or without it if it is not. */
function reread(state: State, id: string): State {
  const [all, saved] = [new Map(state.all), storage.savedProject(id)];
  if (saved) all.set(id, saved);
  else all.delete(id);
  return { ...state, all };
}

export function useProjects(): Projects {
  const [state, setState] = useState<State>(() => ({
    all: new Map(storage.savedProjects().map((project) => [project.id, project])),
    id: storage.lastId() ?? "",
    visit: 0,
  }));
  const [isReadingLink, setReadingLink] = useState(location.hash.startsWith(FRAGMENT));
  const [problem, setProblem] = useState<string>();
  const open = opened(state);
  const pristine = original(open.id);
  const isEdited = !pristine || contentOf(open) !== contentOf(pristine);
  const saving = (state: State, project: Project): State => {
    if (storage.isChangedElsewhere(project.id)) {
      setProblem(COPIED);
      return saving(reread(state, project.id), { ...project, id: newProject(project.tabs).id });
    }
    if (!storage.save(project)) setProblem(NOT_SAVED);
    return { ...state, all: new Map(state.all).set(project.id, project), id: project.id };
  };
  const changing = (state: State, results: Project[]): State => {
    const [before, [first, ...others]] = [opened(state), results];
    if (!first || first === before) return state;
    if (others.length > 0) {
      const names = listed(others.map(({ tabs }) => tabs[0].name));
      setProblem(`These results are for ${first.tabs[0].name} alone. Choose ${names} under "Your specs".`);
    }
    const saved = results.map((project) => followed(before, project)).reduce(saving, state);
    return first.id === before.id ? saved : opening(saved, first.id);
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
        return same ? opening(state, same.id) : opening(saving(state, linked), linked.id);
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
    visit: state.visit,
    choose: (id) => setState((state) => opening(state, id)),
    change: (how) => setState((state) => changing(state, [how(opened(state))].flat())),
    discard() {
      if (storage.isChangedElsewhere(open.id)) setProblem(NOT_DISCARDED);
      else storage.forget(open.id);
      setState((state) => opening(reread(state, open.id), open.id));
    },
  };
}
