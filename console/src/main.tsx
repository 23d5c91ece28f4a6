import { render } from "preact";
import "./styles/index.css";

render(<h1>callgate</h1>, document.body);
