export default function slackhand(): void {}
