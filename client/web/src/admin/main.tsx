import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { explain, Refused, request, requestJson, type Settings } from "../api";
import { Notice, Title } from "../widgets";
import { Queue } from "./Queue";
import { Statistics } from "./Statistics";

export interface Session {
  token: string;
  settings: Settings;
  fail(error: unknown): void;
}

function Admin() {
  // Kept for this tab only.
  const [token, setToken] = useState(sessionStorage.getItem("token") ?? "");
  const [settings, setSettings] = useState<Settings>();
  const [tab, setTab] = useState("Queue");
  const [problem, setProblem] = useState("");

  const use = (value: string) => {
    sessionStorage.setItem("token", value);
    setToken(value);
  };
  const fail = (error: unknown) => {
    setProblem(explain(error));
    if (error instanceof Refused && error.status === 401) use("");
  };
  useEffect(() => void requestJson<Settings>("/v1/settings").then(setSettings, fail), []);

  const signIn = (event: SubmitEvent) => {
    event.preventDefault();
    const typed = String(new FormData(event.target as HTMLFormElement).get("token")).trim();
    setProblem("");
    request("/v1/admin/submissions?limit=1", { token: typed }).then(() => use(typed), fail);
  };

  const session = token && settings ? { token, settings, fail } : undefined;
  return (
    <>
      <header class="bar">
        <span class="brand">
          <img src="/icon.svg" alt="" width="30" height="30" />
          Review
        </span>
        {session && (
          <nav>
            {["Queue", "Statistics"].map((name) => (
              <button key={name} aria-current={tab === name} onClick={() => (setTab(name), setProblem(""))}>
                {name}
              </button>
            ))}
            <button onClick={() => use("")}>Sign out</button>
          </nav>
        )}
      </header>
      <main>
        <Notice>{problem}</Notice>
        {session && (tab === "Queue" ? <Queue session={session} /> : <Statistics session={session} />)}
        {!token && (
          <form class="card sign-in" onSubmit={signIn}>
            <Title>Sign in</Title>
            <p class="small">
              An operator makes a token with <code>biteai-server token create NAME</code>.
            </p>
            <label>
              Reviewer token
              <input name="token" type="password" autocomplete="off" required />
            </label>
            <button class="button primary">Sign in</button>
          </form>
        )}
      </main>
    </>
  );
}

render(<Admin />, document.getElementById("app")!);
