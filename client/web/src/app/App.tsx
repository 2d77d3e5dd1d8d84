import { useEffect } from "preact/hooks";
import { t } from "../language/translate";
import { Notice } from "../ui/widgets";
import { moveOn, type CheckProps } from "./flow";
import { useExamination } from "./photo/useExamination";
import { link, route } from "./routes";
import { Country } from "./screens/check/Country";
import { Questions } from "./screens/check/Questions";
import { Result } from "./screens/check/Result";
import { Seen } from "./screens/check/Seen";
import { Emergency } from "./screens/Emergency";
import { Home } from "./screens/Home";
import { later } from "./screens/loadLater";
import { Missing } from "./screens/Missing";
import { standingAdvice } from "./state/advice";
import { findCase } from "./state/cases";
import { rules } from "./state/published";
import { cannotSave } from "./state/storage";
import { updateReady } from "./updates";

const Camera = later("Camera");
const Donate = later("Donate");
const Frame = later("Frame");
const History = later("History");
const Settings = later("Settings");
const Summary = later("Summary");
const Timeline = later("Timeline");
const Withdraw = later("Withdraw");

export function App() {
  const [name] = route.value;
  return (
    <>
      <header class="bar">
        <a class="brand" href={link()} aria-label={t("BiteAI: start")}>
          <img src="icon.svg" alt="" width="30" height="30" />
          <span>BiteAI</span>
        </a>
        <nav>
          <a href={link("history")}>{t("History")}</a>
          <a class="alarm" href={link("emergency")}>
            {t("Emergency")}
          </a>
        </nav>
      </header>
      {/* The key gives each screen a fresh start, and with it the focus and the guard against a double tap. */}
      <main key={route.value.join("/")}>
        <Screen />
        {cannotSave.value && (
          <Notice>{t("This browser is not saving everything. Print what you need before you close this page.")}</Notice>
        )}
      </main>
      {updateReady.value && name !== "case" && (
        <div class="update" role="status">
          {t("A new version is ready.")}
          <button class="button" onClick={() => location.reload()}>
            {t("Update")}
          </button>
        </div>
      )}
    </>
  );
}

function Screen() {
  const [name, ...rest] = route.value;
  switch (name) {
    case "emergency":
      return <Emergency />;
    case "camera":
      return <Camera caseId={rest[0]} />;
    case "frame":
      return <Frame draftId={rest[0]} caseId={rest[1]} />;
    case "case":
      return <CaseScreen parts={rest} />;
    case "history":
      return <History />;
    case "settings":
      return <Settings />;
    case "withdraw":
      return <Withdraw id={rest[0]} token={rest[1]} storeId={rest[2]} />;
    default:
      return <Home />;
  }
}

function CaseScreen({ parts: [caseId, page, step, screen] }: { parts: string[] }) {
  const saved = findCase(caseId);
  const index = Number(page);
  useExamination({ caseId, index }, saved?.checks[index]?.photo);
  if (!saved) return <Missing />;
  if (!rules.value) return <Emergency withoutRules />;
  if (!page) return <Timeline saved={saved} rules={rules.value} />;
  if (page === "summary") return <Summary saved={saved} rules={rules.value} />;

  const check = saved.checks[index];
  if (!check) return <Missing />;
  const advice = standingAdvice(saved, rules.value, index);
  const props = { id: { caseId, index }, saved, check, rules: rules.value, advice };
  const questions = check.screens[Number(screen)]?.flatMap((id) => props.rules.questions[id] ?? []);
  if (step === "seen" && check.photo) return <Seen {...props} photo={check.photo} />;
  if (step === "next") return <Next {...props} />;
  if (step === "country") return <Country {...props} />;
  if (step === "ask" && questions?.length) return <Questions {...props} questions={questions} />;
  if (step === "donate" && check.photo) return <Donate {...props} photo={check.photo} />;
  return <Result {...props} />;
}

/** Where a check waits if it was started before the rules had loaded. */
function Next({ id }: CheckProps) {
  useEffect(() => moveOn(id, true), []);
  return null;
}
