"""The pages that open beside the video, so that nothing ever covers it."""
