import { render } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import { Notice, Title } from "../ui/widgets";
import { clearMessages, fail, problem, settings, token } from "./session";
import { clashes, forgetDecisions, saving, unsaved } from "./state/decisions";
import { Queue } from "./views/Queue";
import { Statistics } from "./views/Statistics";

const TABS = { Queue, Statistics };

const loadSettings = async () => (settings.value = await body(api().GET("/v1/settings")));

function SignIn() {
  const signIn = (event: SubmitEvent) => {
    event.preventDefault();
    const typed = String(new FormData(event.target as HTMLFormElement).get("token")).trim();
    clearMessages();
    const check = api({ token: typed }).GET("/v1/admin/submissions", { params: { query: { limit: 1 } } });
    Promise.all([check, loadSettings()]).then(() => (forgetDecisions(), (token.value = typed)), fail);
  };
  return (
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
  );
}

function ReviewPage() {
  const [tab, setTab] = useState<keyof typeof TABS>("Queue");
  const View = TABS[tab];
  return (
    <>
      <header class="bar">
        <span class="brand">
          <img src="icon.svg" alt="" width="30" height="30" />
          Review
        </span>
        {token.value && (
          <nav>
            {(["Queue", "Statistics"] as const).map((name) => (
              <button key={name} aria-current={tab === name} onClick={() => (setTab(name), clearMessages())}>
                {name}
              </button>
            ))}
            <button disabled={saving.value.length > 0} onClick={() => ((token.value = ""), clearMessages())}>
              Sign out
            </button>
          </nav>
        )}
      </header>
      <main>
        <Notice>{problem.value}</Notice>
        {token.value ? settings.value && <View /> : <SignIn />}
      </main>
    </>
  );
}

if (token.value) loadSettings().catch(fail);
addEventListener("beforeunload", (event) => {
  if ([saving, unsaved, clashes].some((decisions) => decisions.value.length)) event.preventDefault();
});
render(<ReviewPage />, document.getElementById("app")!);
