import { useEffect, useRef } from "preact/hooks";
import { t } from "../../language/translate";
import type { Rulebook } from "../../triage";
import { Bar } from "../../ui/widgets";
import type { Check, Reading } from "../state/case";
import { className } from "../wording";
import { usePhotoUrl } from "./Photos";

/** Every class is listed, so that any that the advice names can be found here. */
export function Evidence({ check, reading, rules }: { check: Check; reading: Reading; rules: Rulebook }) {
  const url = usePhotoUrl(check.photo?.id);
  const ranked = Object.entries(reading.probabilities).sort((a, b) => b[1] - a[1]);
  return (
    <>
      <ul class="bars">
        {ranked.map(([id, share]) => (
          <Bar
            key={id}
            name={className(rules, id)}
            share={share}
            value={`${Math.round(share * 100)}%`}
            faint={!reading.shortlist.includes(id)}
          />
        ))}
      </ul>
      {url && reading.attention && (
        <figure>
          <div class="attention">
            <img src={url} alt="" />
            <AttentionMap rows={reading.attention} />
          </div>
          <figcaption class="small">{t("Blue marks the parts that the model passed over.")}</figcaption>
        </figure>
      )}
    </>
  );
}

/** Veils in blue what the model passed over. A warm colour would look like a rash, and black like a bruise. */
function AttentionMap({ rows }: { rows: number[][] }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const weights = rows.flat();
    const peak = Math.max(...weights);
    const shade = new ImageData(rows[0].length, rows.length);
    weights.forEach((weight, index) => shade.data.set([20, 50, 70, 150 * (1 - Math.sqrt(weight / peak))], 4 * index));
    canvas.current!.getContext("2d")!.putImageData(shade, 0, 0);
  }, [rows]);
  return <canvas ref={canvas} width={rows[0].length} height={rows.length} aria-hidden="true" />;
}
