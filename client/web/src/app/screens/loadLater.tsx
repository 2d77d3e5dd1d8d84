import { signal } from "@preact/signals";
import type { ComponentProps, FunctionComponent } from "preact";
import { t } from "../../language/translate";
import { Notice } from "../../ui/widgets";

type Screens = typeof import("./later");
const screens = signal<Screens | "failed">();

export const loadLaterScreens = (): Promise<unknown> =>
  import("./later").then(
    (loaded) => (screens.value = loaded),
    () => (screens.value = "failed"),
  );

/** Stands for one of the screens of `later.ts`. */
export const later =
  <Name extends keyof Screens>(name: Name) =>
  (props: ComponentProps<Screens[Name]>) => {
    if (!screens.value) return null;
    if (screens.value !== "failed") {
      const Screen = screens.value[name] as FunctionComponent<any>;
      return <Screen {...(props as object)} />;
    }
    return (
      <Notice>
        {t("The server could not be reached.")}{" "}
        <button class="link" onClick={() => location.reload()}>
          {t("Try again")}
        </button>
      </Notice>
    );
  };
