import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { api, body, Refused } from "../api/client";
import type { Settings } from "../api/types";
import { Notice, Title } from "../ui/widgets";
import { Queue } from "./Queue";
import type { Session } from "./session";
import { Statistics } from "./Statistics";

function ReviewPage() {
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
    setProblem(
      error instanceof Refused ? error.message : "The server cannot be reached. Check your connection and try again.",
    );
    if (error instanceof Refused && error.status === 401) use("");
  };
  useEffect(() => void body(api().GET("/v1/settings")).then(setSettings, fail), []);

  const signIn = (event: SubmitEvent) => {
    event.preventDefault();
    const typed = String(new FormData(event.target as HTMLFormElement).get("token")).trim();
    setProblem("");
    api({ token: typed })
      .GET("/v1/admin/submissions", { params: { query: { limit: 1 } } })
      .then(() => use(typed), fail);
  };

  const session: Session | undefined = token && settings ? { token, settings, fail } : undefined;
  return (
    <>
      <header class="bar">
        <span class="brand">
          <img src="icon.svg" alt="" width="30" height="30" />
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

render(<ReviewPage />, document.getElementById("app")!);
