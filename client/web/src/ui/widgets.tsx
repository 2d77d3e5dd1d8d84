import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

export function useObjectUrl(blob: Blob | undefined): string | undefined {
  const [made, setMade] = useState<{ blob: Blob; url: string }>();
  useEffect(() => {
    if (!blob) return;
    const url = URL.createObjectURL(blob);
    setMade({ blob, url });
    return () => URL.revokeObjectURL(url);
  }, [blob]);
  return made?.blob === blob ? made?.url : undefined;
}

/** Takes the focus, so that a screen reader announces each new screen. */
export function Title({ children }: { children: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {children}
    </h1>
  );
}

export function Bar(props: { name: string; share: number; value: string; faint?: boolean }) {
  return (
    <li class={props.faint ? "faint" : undefined}>
      <span class="name">{props.name}</span>
      <span class="track">
        <span style={{ width: `${props.share * 100}%` }} />
      </span>
      <span class="value">{props.value}</span>
    </li>
  );
}

export function List({ items }: { items: string[] }) {
  return items.length ? (
    <ul>
      {items.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  ) : null;
}

export function Notice({ children }: { children?: ComponentChildren }) {
  return children ? (
    <p class="notice" role="alert">
      {children}
    </p>
  ) : null;
}
