import type { Settings } from "../api/types";
import type { Gift } from "./examine";

interface Props {
  settings: Settings;
  gift?: Gift;
  onChange(gift?: Gift): void;
}

export function Donate({ settings, gift, onChange }: Props) {
  if (settings.upload.keep === "none") return null;
  return (
    <div class="card donate">
      {settings.upload.keep === "all" && (
        <p>
          <strong>This server keeps every photo sent to it</strong>, donated or not.
        </p>
      )}
      <label class="tick">
        <input
          type="checkbox"
          checked={!!gift}
          onChange={() => onChange(gift ? undefined : { suggested_label: "", how_known: "" })}
        />
        <span>
          <strong>Donate this photo</strong>
          <span class="small">
            A reviewer will see it, and it may train the next model. You can withdraw it in History.
          </span>
        </span>
      </label>
      {gift && (
        <div class="fields">
          <label>
            What do you think it is?
            <select onChange={(event) => onChange({ ...gift, suggested_label: event.currentTarget.value })}>
              <option value="">I don't know</option>
              {settings.classes.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          </label>
          <label>
            How do you know?
            <select onChange={(event) => onChange({ ...gift, how_known: event.currentTarget.value })}>
              <option value="">Not saying</option>
              <option value="saw_it">I saw it bite</option>
              <option value="clinician">A clinician said so</option>
              <option value="guess">It is a guess</option>
            </select>
          </label>
        </div>
      )}
    </div>
  );
}
