"""The server: routes for the screens' scripts, and Gradio's frame and forms."""
