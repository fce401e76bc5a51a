// Moves a link's token from the address into a form, so that no request's address holds it.

const form = document.forms.enter;
form.elements.token.value = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
history.replaceState(null, "", location.pathname);
form.submit();
