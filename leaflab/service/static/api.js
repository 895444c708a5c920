import { Problem } from "./dom.js";

async function send(method, path, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const options = isJson
    ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }
    : { body };
  try {
    const response = await fetch(`/api/${path}`, { method, ...options });
    return [response, await response.text()];
  } catch {
    throw new Problem("The station does not answer. Check that it is running, and try again.");
  }
}

async function request(method, path, body) {
  const [{ ok, status, headers }, text] = await send(method, path, body);
  const answer = text && headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : text;
  if (ok) return answer;
  throw new Problem(answer.detail ?? `The station answered ${status}.`, { fields: answer.fields, status });
}

/** A list repeats its name, and a value that is null or undefined is left out. */
export const queryText = (query) =>
  String(
    new URLSearchParams(
      Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each])),
    ),
  );

export const get = (path, query) => request("GET", query ? `${path}?${queryText(query)}` : path);
export const post = (path, body) => request("POST", path, body);
export const put = (path, body) => request("PUT", path, body);
export const patch = (path, body) => request("PATCH", path, body);
export const remove = (path) => request("DELETE", path);

/** All the items of a list, however many pages it has. */
export async function everything(path, query) {
  const all = [];
  for (;;) {
    const { items, total } = await get(path, { ...query, limit: 500, offset: all.length });
    all.push(...items);
    if (!items.length || all.length >= total) return all;
  }
}

export function upload(path, fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value != null) form.append(name, value);
  return request("POST", `${path}/upload`, form);
}

/** Upload each file among these fields, and replace it with the reference that a job takes. */
export async function withInputs(fields) {
  const stored = async ([name, value]) => [
    name,
    value instanceof File ? await upload("inputs", { file: value }) : value,
  ];
  return Object.fromEntries(await Promise.all(Object.entries(fields).map(stored)));
}

export const jobFile = (job, name) => `/api/jobs/${job.id}/files/${name}`;
