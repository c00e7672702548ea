const token = new URLSearchParams(location.search).get("token");

async function request(path, options) {
  const response = await fetch(`/api/${path}`, { ...options, headers: { Authorization: `Bearer ${token}` } });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

export const get = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);
export const post = (path, body, signal) => request(path, { method: "POST", body: JSON.stringify(body), signal });
